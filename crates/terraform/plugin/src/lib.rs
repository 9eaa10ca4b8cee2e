//! Terraform plugin protocol 5: transport, values, schemas and plan rules.
