"""The app's frame: the menu, and the handling of a busy or empty workspace on every page."""

from functools import partial
from pathlib import Path

import altair as alt
import streamlit as st

from apps.dashboard import data
from apps.dashboard.navigation import PAGES, Page
from warehouse.errors import SectorwiseError
from warehouse.store.database import BusyError


def render_app() -> None:
    """Render the menu and the page that the URL selects."""
    # Validates each chart once as a whole, rather than also part by part.
    alt.utils.schemapi.disable_debug_mode()
    # With a Material icon, Streamlit would fetch the favicon from Google.
    st.set_page_config("Sectorwise", Path(__file__).with_name("icon.svg"), layout="wide")
    st.session_state["pages"] = streamlit_pages = {
        page.name: st.Page(
            partial(_render_page, page),
            title=page.title,
            icon=f":material/{page.icon}:",
            url_path=page.name,
        )
        for page in PAGES
    }
    st.navigation(list(streamlit_pages.values()), expanded=True).run()


def _render_page(page: Page) -> None:
    st.header(page.title, anchor=False)
    notice_container = st.container()
    try:
        with data.hold_database_open():
            page.render()
    except BusyError:
        pass
    except SectorwiseError as error:
        st.info(str(error))
    if data.was_busy():
        notice_container.info(
            "A build or another command is writing to the workspace. "
            "This page shows what it had before; reload it when that has finished."
        )
