"""Construction of a trajectory predictor from a workspace's settings, rates and weather."""

from datetime import date

from warehouse.core.aircraft.fleet import Fleet
from warehouse.core.prediction.predictor import TrajectoryPredictor
from warehouse.core.weather import build_weather_grid
from warehouse.store.workspace import Workspace


def predictor_for(workspace: Workspace, day: date) -> TrajectoryPredictor:
    """Build the predictor for `day`.

    It uses only vertical rates measured before `day`, so that no flight leaks into its own
    prediction, and the weather loaded for `day` with a margin of six hours on each side.
    """
    settings = workspace.settings.prediction
    rate_columns = ", ".join(
        f"if(sum({phase}_count) >= $min_flights, "
        f"weighted_avg({phase}_fpm, {phase}_count), null) as {phase}_fpm"
        for phase in ("climb", "descent")
    )
    with workspace.connect() as connection:
        rates = connection.sql(
            f"""
            select aircraft_type, altitude_ft, {rate_columns} from marts.vertical_rates
            where day < $day group by all order by all
            """,
            params={"day": day, "min_flights": settings.rate_min_flights},
        ).to_arrow_table()
        weather = connection.sql(
            """
            from raw.weather
            where valid_at between $day - interval 6 hour and $day + interval 30 hour
            """,
            params={"day": day},
        ).to_arrow_table()
    return TrajectoryPredictor(settings, Fleet(rates), build_weather_grid(weather))
