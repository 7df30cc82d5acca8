FROM python:3.13-slim

COPY pyproject.toml README.md LICENSE /source/
COPY stream /source/stream
RUN pip install --no-cache-dir /source && rm -r /source \
    && useradd --create-home --uid 10001 ratings

USER 10001
WORKDIR /home/ratings
ENV NUMBA_CACHE_DIR=/home/ratings/kernels
# The kernels are compiled for the builder's processor. On another kind they compile again, once.
# A kernel compiles when it is first called, so the usual commands run here on a made-up league.
RUN set -e; exec > /dev/null; scratch=$(mktemp -d); cd "$scratch"; \
    python -m stream.workers.warm_up; \
    ratings demo; \
    python -c "import msgspec, polars, stream.demo; \
polars.DataFrame(msgspec.to_builtins(stream.demo.made_up_league().played)) \
.select('played_at', 'home', 'away', 'home_score', 'away_score').write_csv('league.csv')"; \
    ratings publish league.csv; \
    ratings replay league.csv --changes changes.csv; \
    ratings replay league.csv --model bradley-terry; \
    ratings predict league.csv --fixtures league.csv; \
    ratings explain league.csv --team 'Alder Vale'; \
    ratings backtest league.csv; \
    ratings fit league.csv; \
    ratings predict league.csv --home 'Alder Vale' --away 'Gannet Bay' --minute 70 --score 2-0; \
    ratings simulate league.csv --meetings 2; \
    ratings simulate league.csv --meetings 2 --update; \
    ratings value league.csv --by team; \
    ratings value league.csv --by match; \
    for model in elo poisson; do \
        ratings simulate league.csv --model $model --meetings 2; \
        ratings simulate league.csv --model $model --meetings 2 --update; \
        ratings value league.csv --model $model --by team; \
        ratings value league.csv --model $model --by match; \
    done; \
    rm -r "$scratch"

ENTRYPOINT ["ratings"]
CMD ["--help"]
