- id: shapescope
  name: shapescope check
  description: Finds shape errors in input pipelines and their models. It executes nothing, and needs shapescope on PATH.
  entry: sh -c 'status=0; for file; do shapescope check "./$file" || status=1; done; exit $status' sh
  language: system
  files: \.(py|ipynb)$
