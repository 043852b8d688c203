"""Loading what `to_json` saved. A file is data: reading one imports nothing that it names."""
