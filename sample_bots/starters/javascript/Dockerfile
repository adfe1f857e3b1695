FROM node:22-slim
WORKDIR /bot
COPY . .
RUN chmod -R a+rX .
ENV HOST=0.0.0.0
USER 65534
CMD ["node", "bot.js"]
