//! The Terraform resources of VMware Cloud Director.
