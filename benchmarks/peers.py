"""The other open tools, each run as its own documentation shows."""

import warnings

import numpy as np
import pandas as pd

NEUROKIT_NAMES = {
    f"{wave}_{point}": f"ECG_{letter}_{plural}"
    for wave, letter in (("P", "P"), ("QRS", "R"), ("T", "T"))
    for point, plural in (("on", "Onsets"), ("peak", "Peaks"), ("off", "Offsets"))
}


def neurokit_peaks(signal: np.ndarray, rate_hz: float) -> np.ndarray:
    return _cleaned_and_peaks(signal, rate_hz)[1]


def neurokit_waves(signal: np.ndarray, rate_hz: float) -> dict[str, list[float]]:
    """By `prominence`, its fastest and most accurate delineation."""
    import neurokit2

    cleaned, peaks = _cleaned_and_peaks(signal, rate_hz)
    with warnings.catch_warnings(action="ignore"):
        _, waves = neurokit2.ecg_delineate(cleaned, peaks, rate_hz, method="prominence")
    return waves | {"ECG_R_Peaks": peaks}


def neurokit_table(signal: np.ndarray, rate_hz: float) -> pd.DataFrame:
    waves = neurokit_waves(signal, rate_hz)
    rows = [(name, at) for name, key in NEUROKIT_NAMES.items() for at in waves[key]]
    return pd.DataFrame(rows, columns=["landmark", "sample"]).dropna()


def sleepecg_peaks(signal: np.ndarray, rate_hz: float) -> np.ndarray:
    from sleepecg import detect_heartbeats

    return detect_heartbeats(signal, rate_hz)


def xqrs_peaks(signal: np.ndarray, rate_hz: float) -> np.ndarray:
    from wfdb.processing import xqrs_detect

    return xqrs_detect(signal, rate_hz, verbose=False)


def _cleaned_and_peaks(signal: np.ndarray, rate_hz: float) -> tuple[np.ndarray, np.ndarray]:
    import neurokit2

    cleaned = neurokit2.ecg_clean(signal, rate_hz)
    return cleaned, neurokit2.ecg_peaks(cleaned, rate_hz)[1]["ECG_R_Peaks"]
