# The server. docker-compose.yml gives it what it needs to run bots' containers.
ARG PIKK_BASE_IMAGE=python:3.11-slim
FROM $PIKK_BASE_IMAGE
ENV PATH=/opt/pikk/bin:$PATH PIKK_DATA=/data PYTHONUNBUFFERED=1

# The brackets make wheels/ optional. If it is there, pip installs from it alone, and needs no network.
COPY pyproject.toml constraints.txt wheel[s] /build/
RUN cd /build && python3 -m venv /opt/pikk \
    && if ls *.whl >/dev/null 2>&1; then pip config --site set install.no-index true; fi \
    && python3 -c "import tomllib; p = tomllib.load(open('pyproject.toml', 'rb'))['project']; print(*p['dependencies'], *p['optional-dependencies']['cluster'], sep='\n')" >requirements.txt \
    && pip install --quiet --no-cache-dir --find-links . -c constraints.txt -r requirements.txt

COPY . /source
RUN pip install --quiet --no-cache-dir --find-links /build --no-deps /source

ENTRYPOINT ["pikk"]
CMD ["serve", "--host", "0.0.0.0"]
