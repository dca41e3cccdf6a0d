"""A report for a notebook. It takes the notebook's colours, and the person's text stays text."""

from __future__ import annotations

import base64
import html
import os

from ._native import Json

_COLOURS = {"error": "#e5484d", "warning": "#d9910a", "note": "#3b82f6", "unsupported": "#a855f7"}
_CELL = 'style="text-align:left;vertical-align:top;padding:3px 14px 3px 0;white-space:nowrap"'


def _text(value: object) -> str:
    return html.escape(str(value))


def _line_text(place: Json) -> str:
    line = str(place.get("line") or "")
    return f"{line} of {os.path.basename(place['file'])}" if line and place.get("file") else line


def _type_html(component: Json) -> str:
    shape = component["shape"]
    sizes = "..." if shape is None else ", ".join("<b>?</b>" if size is None else str(size) for size in shape)
    kind = "" if component["kind"] == "dense" else component["kind"]
    name = f'<span style="opacity:.65">{_text(component["name"])}</span>'
    return f"<code>{name} {kind} {_text(component['dtype'])} [{sizes}]</code>"


def _table_html(heading: list[str], rows: list[list[str]]) -> str:
    lines = ["".join(f"<th {_CELL}>{cell}</th>" for cell in heading)]
    lines += ["".join(f"<td {_CELL}>{cell}</td>" for cell in row) for row in rows]
    return '<table style="margin:0 0 8px">' + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>" if rows else ""


def _stages_html(stages: list[Json]) -> str:
    rows = []
    for number, stage in enumerate(stages, 1):
        types = "not known" if stage["components"] is None else "<br>".join(map(_type_html, stage["components"]))
        rows.append([str(number), _text(_line_text(stage)), _text(stage["op"]), types])
    return _table_html(["", "Line", "Stage", "Gives"], rows)


def _model_html(model: Json) -> str:
    rows = [
        [_text(_line_text(layer)), _text(layer["class"]), f"<code>{_text(layer['shape'])}</code>".replace("None", "?")]
        for layer in model["layers"]
    ]
    return _table_html(["Line", f"Layer of {_text(model['name'])}", "Gives"], rows)


def _place_text(place: Json) -> str:
    return (f"on line {_line_text(place)}" if place.get("line")
            else f"in stage {place['stage']}" if place.get("stage") else "")


def _diagnostic_html(diagnostic: Json) -> str:
    head = f"{diagnostic['severity'].capitalize()} {_place_text(diagnostic)}".strip()
    lines = [f"<b>{_text(head)}:</b> {_text(diagnostic['message'])}"]
    if cause := diagnostic.get("cause"):
        lines.append(f"<b>Cause {_text(_place_text(cause))}:</b> {_text(cause['message'])}")
    if diagnostic["help"]:
        lines.append(_text(diagnostic["help"]))
    lines += [f"<b>Fix:</b> {_text(fix['title'])}" for fix in diagnostic["fixes"]]
    style = f"border-left:3px solid {_COLOURS[diagnostic['severity']]};padding:2px 10px;margin:8px 0"
    return f'<div style="{style}">{"<br>".join(lines)}</div>'


def _thumbnail_html(thumbnail: Json) -> str:
    png, label = base64.b64encode(bytes(thumbnail["png"])).decode(), _text(thumbnail["label"])
    look = "height:64px;image-rendering:pixelated;display:block;margin:auto"
    image = f'<img alt="{label}" style="{look}" src="data:image/png;base64,{png}">'
    frame = "display:inline-block;margin:0 6px 6px 0;font-size:11px;text-align:center"
    return f'<figure style="{frame}">{image}{label}</figure>'


def _script_html(script: str) -> str:
    lines = "\n".join(f"{number:2}  {line}" for number, line in enumerate(script.splitlines(), 1))
    return f"<details><summary>The script that stands for it</summary><pre>{_text(lines)}</pre></details>"


def report_html(report: Json, summary: str, thumbnails: list[Json], script: str) -> str:
    parts = [_stages_html(report["stages"]), *map(_model_html, report.get("models", []))]
    if thumbnails:
        parts.append(f'<div style="opacity:.65">Leaving stage {thumbnails[0]["stage"]}</div>')
        parts.append(f'<div>{"".join(map(_thumbnail_html, thumbnails))}</div>')
    parts += map(_diagnostic_html, report["diagnostics"])
    parts += [_script_html(script)] if script else []
    # MathJax would set whatever stands between two dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}<p>{_text(summary)}</p></div>'
