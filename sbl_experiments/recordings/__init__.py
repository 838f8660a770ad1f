"""Users' files to data: samples, positions and calibrations. Nothing here solves."""
