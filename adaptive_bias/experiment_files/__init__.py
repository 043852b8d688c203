"""Experiments written as TOML. A file is data: reading one imports nothing that it names."""

from adaptive_bias.experiment_files.reader import FILE_FORMAT, ExperimentFile, read_experiment

__all__ = ["FILE_FORMAT", "ExperimentFile", "read_experiment"]
