"""A small fictional news site to try the pipeline on."""
