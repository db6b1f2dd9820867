- id: cuwhy-lint
  name: cuwhy lint
  description: Finds the lines that would install a PyTorch, TensorFlow or JAX that cannot work. cuwhy must be on PATH.
  entry: cuwhy lint
  language: system
  # One file can take in another, so the project is read as a whole.
  pass_filenames: false
  files: (?i)(requirements.*\.(txt|in)|pyproject\.toml|(uv|poetry)\.lock|(env|conda|compose).*\.ya?ml|dockerfile|containerfile)
