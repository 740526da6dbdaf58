FROM python:3.11.13-slim-bookworm

RUN apt-get update \
    && apt-get install --yes --no-install-recommends git \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --shell /bin/bash teamrun
RUN --mount=type=bind,target=/source,rw pip install --no-cache-dir --constraint /source/constraints.txt /source

USER teamrun
WORKDIR /home/teamrun
RUN mkdir -p .local/share/teamrun && echo 'sealPayloads = true' > .local/share/teamrun/settings.toml
CMD ["teamrun", "serve"]
