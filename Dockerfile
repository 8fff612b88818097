# The image of `boatyard controller`. NOT BUILT HERE: no test and no CI job builds or runs it.
FROM python:3.12-slim
COPY pyproject.toml README.md LICENSE NOTICE /src/
COPY boatyard /src/boatyard
RUN pip install --no-cache-dir /src
USER 65532
ENTRYPOINT ["boatyard"]
CMD ["controller", "--help"]
