//! A Kubernetes node autoscaler that removes only the machine it meant to remove.

fn main() {}
