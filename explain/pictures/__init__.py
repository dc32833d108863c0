"""Pictures, each defined once in Vega-Lite for pages, files and notebooks."""
