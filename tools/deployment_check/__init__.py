"""What `make deployment-check` runs: the real image and the real manifests, with no registry."""
