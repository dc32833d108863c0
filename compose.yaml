# A Neo4j server for a shared memory:
#   NEO4J_PASSWORD=... docker compose up -d
#   NEO4J_PASSWORD=... saccade learn RECORD --memory neo4j://127.0.0.1
services:
  neo4j:
    image: neo4j:5.26-community
    restart: unless-stopped
    ports:
      - 127.0.0.1:7687:7687
      - 127.0.0.1:7474:7474
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?set NEO4J_PASSWORD to at least 8 characters}
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_server_memory_heap_max__size: 4G
    volumes:
      - data:/data

volumes:
  data:
