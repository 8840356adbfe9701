"""Starts the engine that a request names, outside QGIS: on this computer, or on a cluster."""

from __future__ import annotations

from ..stylize.engines.contract import Engine, EngineRequest
from ..stylize.progress import Report, quiet
from .local import needs_extra, open_local_engine


def open_engine(request: EngineRequest, report: Report = quiet) -> Engine:
    """Start an engine."""
    if not request.scheduler:
        return open_local_engine(request, report)
    with needs_extra("cluster"):
        from .cluster.cluster_engine import ClusterEngine
    return ClusterEngine(request, report)
