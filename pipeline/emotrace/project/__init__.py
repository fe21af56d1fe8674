"""Making a project, and rewriting its params.yaml: presets and users' corpora."""
