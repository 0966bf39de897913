# Traefik asks Penstock about each request. Run: penstock serve --forward-auth traefik
# This is dynamic configuration, for the file provider. Set the host (twice), Penstock's address (twice) and the API's.
#
# Traefik hands an admitted request's X-RateLimit-* fields to the API, not to the client. Refusals reach it whole.
# While Penstock is down every request gets 500.

http:
  routers:
    api:
      rule: Host(`api.example.com`)
      middlewares: [penstock]
      service: api
    # Lets callers read their own standing.
    penstock-quota:
      rule: Host(`api.example.com`) && Path(`/_penstock/quota`)
      service: penstock

  middlewares:
    penstock:
      forwardAuth:
        address: http://127.0.0.1:8080/
        trustForwardHeader: false
        # Also removes each matching field that the client sent.
        authResponseHeadersRegex: (?i)^(X[^a-z0-9](Penstock|RateLimit)[^a-z0-9]|Forwarded$)

  services:
    api:
      loadBalancer:
        servers:
          - url: http://127.0.0.1:3000
    penstock:
      loadBalancer:
        servers:
          - url: http://127.0.0.1:8080
