"""Print what happens in the pool "league", as it happens."""

import os

import stream

log = os.environ.get("RATINGS_LOG", "kafka://127.0.0.1:9092")
prefix = os.environ.get("RATINGS_PREFIX", "ratings.")

with stream.subscribe(log, "league", prefix=prefix, matches=True) as subscriber:
    print("Following the league.", flush=True)
    for event in subscriber:
        match event:
            case stream.Forecast(stage="live"):
                text = f"live: {event.home} to win, {event.p_home:.0%}"
            case stream.RatingChanged():
                elo = [change for change in event.changes if change.model == "elo"]
                moves = [f"{c.team} {c.before:.1f} to {c.after:.1f}" for c in elo]
                text = f"{event.cause}: {', '.join(moves)}"
            case stream.MatchChanged():
                score = f"{event.home_score}-{event.away_score}"
                text = f"{event.change}: {event.home} {score} {event.away}"
            case _:
                continue
        print(text, flush=True)
