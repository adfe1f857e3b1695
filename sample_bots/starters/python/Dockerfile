ARG PIKK_BASE_IMAGE=python:3.11-slim
FROM $PIKK_BASE_IMAGE
# Install packages here, as in: RUN pip install --no-cache-dir numpy
WORKDIR /bot
COPY . .
RUN chmod -R a+rX .
ENV HOST=0.0.0.0 PYTHONUNBUFFERED=1
USER 65534
CMD ["python3", "bot.py"]
