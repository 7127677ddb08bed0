# Targets: pitwatch (the default), pitwatch-triton, pitwatch-triton-gpu and pitwatch-training.
ARG PYTHON_IMAGE=docker.io/library/python:3.11-slim-bookworm
ARG TRITON_GPU_IMAGE=nvcr.io/nvidia/tritonserver:24.12-py3

FROM ${PYTHON_IMAGE} AS base
RUN useradd --uid 10001 --user-group --home-dir /tmp --no-create-home pitwatch \
    && install -d -o pitwatch -g pitwatch /var/lib/pitwatch
ENV PATH=/opt/venv/bin:/usr/local/bin:/usr/bin:/bin PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1
WORKDIR /var/lib/pitwatch

FROM base AS service-build
ARG PIP_INDEX_URL
COPY . .
RUN python3 -m venv /opt/venv \
    && pip install --quiet --constraint constraints.txt '.[cluster]' \
    && pip uninstall --quiet --yes pip
# What the chart plays when it is given no site.
RUN mkdir /usr/share/pitwatch && python -c "from pathlib import Path; \
from pitwatch.loadtest.mine import DEMO, write_clip; \
write_clip(DEMO, Path('/usr/share/pitwatch/simulated.mp4'))" \
    && chmod a+r /usr/share/pitwatch/*
RUN pitwatch serve models /srv/cpu --profile cpu --once \
    && pitwatch serve models /srv/gpu --profile gpu --once

# NVIDIA's wheel holds the server with its Python backend, and none of the GPU libraries.
FROM base AS triton-build
ARG PIP_INDEX_URL
COPY constraints.txt .
RUN python3 -m venv /opt/venv \
    && pip install --quiet $(grep -E '^(openvino|pillow)==' constraints.txt) 'numpy<2' \
    && pip install --quiet --no-deps --target /opt/venv/triton nvidia-pytriton==0.7.0 \
    && cd /opt/venv/triton/pytriton/tritonserver \
    && mv python_backend_stubs/3.11/triton_python_backend_stub backends/python/ \
    && rm -r python_backend_stubs

FROM base AS pitwatch-triton
COPY --from=triton-build /opt/venv /opt/venv
COPY --from=service-build /srv/cpu /srv/triton
# Relative, since buildah looks for a command from outside the image.
RUN ln -s venv/triton/pytriton/tritonserver /opt/tritonserver
ENV PATH=/opt/tritonserver/bin:$PATH
USER 10001:10001
CMD ["tritonserver", "--model-repository=/srv/triton", "--allow-gpu-metrics=false"]

FROM ${TRITON_GPU_IMAGE} AS pitwatch-triton-gpu
ARG PIP_INDEX_URL
RUN pip install --quiet --no-cache-dir --break-system-packages pillow 'numpy<2'
COPY --from=service-build /srv/gpu /srv/triton
USER 10001:10001
CMD ["tritonserver", "--model-repository=/srv/triton"]

FROM base AS training-build
ARG PIP_INDEX_URL
COPY . .
RUN python3 -m venv /opt/venv && pip install --quiet --constraint constraints.txt '.[train]'

FROM base AS pitwatch-training
COPY --from=training-build /opt/venv /opt/venv
USER 10001:10001
ENTRYPOINT ["pitwatch"]
CMD ["--help"]

FROM base AS pitwatch
COPY --from=service-build /opt/venv /opt/venv
COPY --from=service-build /usr/share/pitwatch /usr/share/pitwatch
USER 10001:10001
EXPOSE 8080 50051
ENTRYPOINT ["pitwatch"]
CMD ["--help"]
