"""The script that Streamlit runs.

It is outside `dashboard/`, because Streamlit would run the modules of a `pages/` directory next
to the script as scripts of their own.
"""

from apps.dashboard.app import render_app

render_app()
