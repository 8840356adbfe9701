"""What the set-up dialog says of the computer, the engine and the downloads."""

from __future__ import annotations

import html
from collections.abc import Sequence
from pathlib import Path

from qgis.PyQt.QtCore import QLocale

from ...mapping.i18n import tr
from ...mapping.install import OWN_PYTHON, engine_python
from ...mapping.install.home import FOUND
from ...mapping.install.machine import CPU, Build, Machine, cpu_seconds_per_tile
from ...mapping.install.prerequisites import system_obstacle
from ...stylize.engines.registry import abilities
from ...stylize.styles import Style
from ...stylize.styles.diffusion import Model
from ..words import duration

HUB = "https://huggingface.co/"
ROW = (
    '<tr style="font-weight: {}"><td width="45%">{}</td>'
    '<td align="right" style="white-space: nowrap">{}</td><td>{}</td></tr>'
)


def size(megabytes: float) -> str:
    """A size in the user's locale."""
    if not megabytes:
        return tr("unknown")
    if megabytes < 1000:
        return tr("{} MB").format(round(megabytes))
    return tr("{} GB").format(QLocale().toString(megabytes / 1000, "f", 1))


def graphics(machine: Machine, style: Style) -> str:
    """The card that was found, or else what to expect of a style without one."""
    if obstacle := system_obstacle(machine):
        return obstacle + " " + tr("Ink styles work.")
    if machine.build != CPU:
        return machine.card
    found = f"{machine.card}. {machine.obstacle}" if machine.card else tr("No usable GPU found.")
    if not abilities(style).needs_worker:
        return tr("{} The fine recogniser needs none.").format(found)
    return tr(
        "{} On the processor, one tile of 1024 × 1024 pixels takes roughly {} "
        "(an estimate). Ink styles need no GPU."
    ).format(found, duration(cpu_seconds_per_tile()))


def status(machine: Machine, style: Style, fetching: bool, switching: bool) -> str:
    """Where things stand, and why the dialog is there."""
    name = style.name if abilities(style).needs_worker else tr("The fine recogniser")
    if engine_python() is None:
        return tr(
            "{} needs GeoToon's engine, which runs on your own computer or cluster. "
            "It is set up once, and leaves QGIS as it is."
        ).format(name)
    found = FOUND.get()
    sentences = [tr("The engine is installed.")]
    if found and not switching:
        sentences += [tr("It runs torch {torch} on {device}.").format(**found), unused_gpu(machine)]
    if fetching:
        sentences.append(tr("{} needs these downloads.").format(name))
    return " ".join(filter(None, sentences))


def unused_gpu(machine: Machine) -> str:
    """The remedy, if there is a usable NVIDIA card that the installed torch does not use."""
    found = FOUND.get()
    if not machine.build.cuda or not found.get("cuda_problem"):
        return ""
    if found["cuda_build"]:
        return tr("The {} is not used: {}.").format(machine.card, found["cuda_problem"])
    fault = tr("The {} is not used, because this is a CPU build of torch.").format(machine.card)
    remedy = tr("Install torch {} there.") if OWN_PYTHON.get() else tr("Repair installs torch {}.")
    return f"{fault} {remedy.format(machine.build.version)}"


def space(root: Path, needed: float, free: float) -> str:
    """How the install fits into its folder."""
    if not root.is_absolute():
        return tr("Choose a folder.")
    if not needed:
        return tr("Everything is in the subfolder {}.").format(root.name)
    if needed >= free:
        return tr("⚠ This needs about {}, more than is free there.").format(size(needed))
    return tr("Takes about {} of the {} free, in a subfolder.").format(size(needed), size(free))


def agreement(fetching: bool, building: bool, begun: bool) -> str:
    """The caption of the button that starts the work."""
    if building:
        return tr("Agree and continue") if begun else tr("Agree and install")
    return tr("Agree and download") if fetching else tr("Use this environment")


def downloads(build: Build | None, models: Sequence[Model]) -> str:
    """An HTML table of what would be fetched, with sizes and licences."""
    rows = [
        (f'<a href="{HUB}{m.path}">{_title(m)}</a>', m.megabytes, m.licence or tr("See its page"))
        for m in models
    ]
    if build:
        licences = tr("Open source") + (", NVIDIA CUDA" if build.cuda else "")
        software = tr("Python, PyTorch {} and libraries").format(build.version)
        rows.insert(0, (software, build.download, licences))
    lines = [
        ROW.format("bold", tr("Download"), tr("Size"), tr("Licence")),
        *(ROW.format("normal", name, size(mb), html.escape(terms)) for name, mb, terms in rows),
        ROW.format("bold", tr("In all, about"), size(sum(row[1] for row in rows)), ""),
    ]
    return f'<table width="100%" cellspacing="0" cellpadding="4">{"".join(lines)}</table>'


def _title(model: Model) -> str:
    name = model.path.partition("/")[2]
    return name if len(name) <= 32 else f"{name[:31]}…"
