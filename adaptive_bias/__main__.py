"""``python -m adaptive_bias`` is the ``adaptive-bias`` command."""

from adaptive_bias.cli import main

if __name__ == "__main__":
    main()
