"""Fitting the head model to what a picture shows."""

from sellion.fitting.head_fit import HeadFit, HeadFitter, Person
from sellion.fitting.network_errors import NetworkErrors
from sellion.fitting.optimiser import Estimate, Prior

__all__ = ["Estimate", "HeadFit", "HeadFitter", "NetworkErrors", "Person", "Prior"]
