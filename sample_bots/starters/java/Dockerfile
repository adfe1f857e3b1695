FROM eclipse-temurin:21-jdk AS build
COPY *.java /source/
RUN javac -d /bot /source/*.java && chmod -R a+rX /bot

FROM eclipse-temurin:21-jre
COPY --from=build /bot /bot
ENV HOST=0.0.0.0
USER 65534
# For one core and 512 MB: no collector threads, and a heap that leaves room for the rest of the JVM.
CMD ["java", "-XX:+UseSerialGC", "-XX:MaxRAMPercentage=60", "-XX:-UsePerfData", "-cp", "/bot", "Bot"]
