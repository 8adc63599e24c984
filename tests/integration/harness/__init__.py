"""What the integration tests share: interpreters, target processes, the programs and snapshots."""
