"""How each task's stored trials are measured, labelled and pictured.

Nothing that computes a trial imports these files, so they are in no fingerprint, and editing them makes no trial stale.
"""
