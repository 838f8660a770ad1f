# yaml-language-server: $schema=schema.json
title: A method of your own beside the built-in ones
sweep:
  snr_db: [0, 10, 20, 30]
methods:
  - {name: "mine.py:estimate", label: Mine}
  - beamformer
  - sbl-gridless
claims:
  - {text: The example method beats the beamformer., methods: Mine, beat: beamformer}
