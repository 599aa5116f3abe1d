"""webdataset's pipelines of generators."""
