"""As for narrowband directions, with a band's labels and picture."""

from sbl_experiments.experiments.metrics import doa

_AXIS_LABELS = {
    **doa.VIEW.axis_labels,
    "snapshots": "Snapshots (frames), L",
    "snr_db": "SNR within the band (dB)",
    "frame_length": "Frame length (samples)",
}

VIEW = doa.VIEW._replace(axis_labels=_AXIS_LABELS, pictures=(*doa.VIEW.pictures, "frequency_spectra"))
