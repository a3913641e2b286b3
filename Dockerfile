# One image for the four services, the review page and every other command.
# BASE needs Python 3.11 or later as `python`, with pip and venv, and useradd.
ARG BASE=python:3.11-slim

FROM $BASE AS build
WORKDIR /src
COPY requirements.lock ./
RUN pip install --constraint requirements.lock uv && python -m venv /opt/newsift
COPY . ./
# Pass .[torch] to run Hugging Face models that you name, such as --sentiment-model.
ARG PACKAGE=.
RUN --mount=type=cache,target=/root/.cache/uv \
    uv pip install --python /opt/newsift --constraint requirements.lock \
    --torch-backend cpu --compile-bytecode --link-mode copy "$PACKAGE"

FROM $BASE
RUN useradd --uid 10001 --no-create-home --home-dir /tmp newsift \
    && install -d -o newsift -g newsift /data /var/cache/newsift
COPY --from=build /opt/newsift /opt/newsift
ENV PATH=/opt/newsift/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    NEWSIFT_DATA_DIR=/data \
    NEWSIFT_CACHE_DIR=/var/cache/newsift \
    NEWSIFT_METRICS_HOST=0.0.0.0 \
    HF_HOME=/var/cache/newsift/huggingface
USER 10001:10001
WORKDIR /data
# Containers then start without a download.
RUN newsift download
EXPOSE 8000 8080
ENTRYPOINT ["newsift"]
CMD ["--help"]
