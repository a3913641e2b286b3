"""The built-in enrichments: one module for each field, with a loader that gives its Step."""
