"""The report: one HTML file that works offline. Each module prepares one of its sections."""

from toolbox.views.report.page import report

__all__ = ["report"]
