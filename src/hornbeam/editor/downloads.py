"""The exports that the page offers. They are made in memory, and the browser saves them."""

import io

from xlsxwriter import Workbook

from hornbeam.editor.workspace import Workspace
from hornbeam.errors import not_found
from hornbeam.evaluation.counts import NodeCounts
from hornbeam.exports.sql import export_sql
from hornbeam.presentation.segments import SegmentTable
from hornbeam.rendering.figures.saving import picture_bytes
from hornbeam.rendering.workbook import fill_workbook
from hornbeam.report.page import page_bytes

FORMATS = "png", "svg", "sql", "xlsx", "html"


def download(work: Workspace, format: str, dialect: str) -> bytes:
    tree, setting = work.tree, work.setting
    match format:
        case "png" | "svg":
            return picture_bytes(tree, format)
        case "sql":
            return export_sql(tree, dialect, leaf=True).encode()
        case "html":
            return page_bytes(work.assessment(), None, setting.test_source or setting.source)
        case "xlsx":
            sources = {
                "Model": setting.output.name,
                "Rows counted": f"Training rows of {setting.source}",
            }
            with Workbook(content := io.BytesIO(), {"in_memory": True}) as book:
                fill_workbook(
                    book, SegmentTable(NodeCounts.of(tree), tree.outcome.focus()), sources
                )
            return content.getvalue()
    raise not_found("format", format, FORMATS)
