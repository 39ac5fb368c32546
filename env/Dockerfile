# Build it from the top of the checkout: docker build -f env/Dockerfile -t birdplay .
FROM python:3.12-slim

WORKDIR /source
COPY requirements.txt ./
RUN pip install --no-cache-dir -r requirements.txt
COPY pyproject.toml README.md LICENSE app.py ./
COPY .streamlit .streamlit
COPY birdplay birdplay
COPY components components
COPY pages pages
RUN pip install --no-cache-dir --no-deps . \
    && useradd --create-home birdplay && install -d -o birdplay -m 700 /data

USER birdplay
WORKDIR /data
ENV BIRDPLAY_HOME=/data
VOLUME /data
EXPOSE 8501
CMD ["birdplay", "serve", "--host", "0.0.0.0", "--port", "8501", "--no-browser"]
