"""Films a 3D view in a task, and tells the user what happened."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from qgis.core import QgsMapLayerStyle, QgsProject, QgsReadWriteContext
from qgis.gui import QgisInterface
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QSize, QXmlStreamReader
from qgis.PyQt.QtXml import QDomDocument

from ...mapping.i18n import tr
from ...mapping.install import host
from ...mapping.install.environment import child_environment
from ...mapping.render.layer_facts import attribution, files_of
from ...stylize.errors import GeoToonError, SourceError
from ...stylize.film.film_job import Film, make_film
from ...stylize.pipeline.destination import Destination, is_unfinished, saving
from ...stylize.styles import style_from_dict
from ..message_bar import Buttons, faults_shown, opener, tell, tell_fault, tell_saved
from ..task_bar import TaskBar
from .film_plan import FilmPlan
from .offscreen_scene import OffscreenScene
from .still_task import line_density
from .terrain import layers_of
from .views import View

UNSEEN = {"origin", "navigation-sync", "axis3d", "debug"}
"""Settings of a view that change nothing in its film."""


def start_film(iface: QgisInterface, view: View, plan: FilmPlan, overwrite: bool) -> None:
    """Raises at once whatever can be known beforehand."""
    if sip.isdeleted(view):
        raise SourceError(tr("The 3D view is closed; open it again, and choose Make a film…"))
    bar, size, layers = iface.messageBar(), QSize(*plan.size), layers_of(view)
    film = Film(
        flight=plan.flight(),
        rate=plan.rate,
        size=plan.size,
        request=host.request_for(style_from_dict(plan.style)) if plan.style else None,
        output=Path(plan.output),
        scene=_description(view),
        density=line_density(size),
        credit=attribution(layers),
        overwrite=overwrite,
        inputs=files_of(layers),
    )
    with saving(film.output):
        film.check()
    plan.keep_in(QgsProject.instance())

    def succeed(path: Path) -> None:
        tell_saved(bar, tr("Saved {}").format(path), {tr("Play"): opener(path)})

    def fail(error: GeoToonError) -> None:
        if is_unfinished(film.output):
            buttons: Buttons = {tr("Continue"): resume, tr("Discard"): discard}
            tell(bar, tr("{} is unfinished.").format(film.output.name), buttons=buttons)
        tell_fault(bar, error)

    def resume() -> None:
        with faults_shown(bar):
            start_film(iface, view, plan, overwrite)

    def discard() -> None:
        with faults_shown(bar), saving(film.output):
            Destination(film.output, False).discard()

    offscreen = OffscreenScene(view, size, film.margin)
    work = partial(make_film, film, offscreen, host.open_engine, environment=child_environment())
    task = offscreen.task(tr("GeoToon: film"), work)
    TaskBar(iface, task, film.output.name)
    task.succeeded.connect(succeed)
    task.failed.connect(fail)
    task.start()


def _description(view: View) -> str:
    """The view's settings, and the source and style of each of its layers."""
    settings, document = view.mapSettings(), QDomDocument()
    document.appendChild(settings.writeXml(document, QgsReadWriteContext()))
    parts = _elements(document.toString())
    for layer in settings.layers():
        (style := QgsMapLayerStyle()).readFromLayer(layer)
        count = layer.featureCount() if hasattr(layer, "featureCount") else 0
        parts += [layer.source(), str(count), *_elements(style.xmlData())]
    return "\n".join(parts)


def _elements(xml: str) -> list[str]:
    """With their attributes sorted, which Qt 5 writes in another order in each run."""
    reader, found = QXmlStreamReader(xml), []
    while not reader.atEnd():
        reader.readNext()
        if reader.isStartElement() and reader.name() not in UNSEEN:
            listed = reader.attributes()
            values = sorted((listed[n].name(), listed[n].value()) for n in range(len(listed)))
            found.append(f"{reader.name()} {values}")
    return found
