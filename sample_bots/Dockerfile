# A sample bot. Build it from the root of the repository:
#   docker build -f sample_bots/Dockerfile --build-arg BOT=heuristic -t heuristic .
ARG PIKK_BASE_IMAGE=python:3.11-slim
FROM $PIKK_BASE_IMAGE AS files

# The brackets make wheels/ optional. If it is there, pip installs from it alone, and needs no network.
COPY constraints.txt wheel[s] /build/
# NumPy is large, so only the bot that uses it gets it.
ARG BOT=heuristic
RUN cd /build && python3 -m venv venv \
    && if ls *.whl >/dev/null 2>&1; then export PIP_NO_INDEX=1; fi \
    && venv/bin/pip install --quiet --no-cache-dir --find-links . -c constraints.txt --target /bot \
        msgspec $(if [ "$BOT" = search ]; then echo numpy; fi)
COPY protocol /bot/protocol
COPY sample_bots /bot/sample_bots

FROM $PIKK_BASE_IMAGE
COPY --from=files /bot /bot
WORKDIR /bot
# The sandbox's root is read-only, so what is not compiled now is compiled at every start. The import
# compiles the standard modules that the kit uses, which the slim image ships as source alone.
RUN python3 -m compileall -q . && python3 -c "import sample_bots.kit" && chmod -R a+rX protocol sample_bots
ARG BOT=heuristic
ENV BOT=$BOT HOST=0.0.0.0
CMD ["sh", "-c", "exec python3 -m sample_bots \"$BOT\""]
