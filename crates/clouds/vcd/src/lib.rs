//! A VMware Cloud Director client that reaches a desired state in the fewest tasks.
