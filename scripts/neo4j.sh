#!/bin/sh
# Runs a throwaway Neo4j on loopback until it is interrupted. Needs Java 17 or 21, and Maven.
#
#   scripts/neo4j.sh [PORT [FOLDER]]    the user is neo4j; the password is $NEO4J_PASSWORD,
#                                       or saccade-test
#   scripts/neo4j.sh --fetch            only download the server
#
# The server is under the GPL: it is fetched into the user's cache and never shipped.
set -eu

version=5.26.30
cache=${XDG_CACHE_HOME:-$HOME/.cache}/saccade/neo4j-$version

if [ ! -d "$cache/lib" ]; then
    mkdir -p "$cache"
    cat >"$cache/pom.xml" <<POM
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>saccade</groupId><artifactId>server</artifactId><version>1</version>
  <dependencies><dependency>
    <groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>$version</version>
  </dependency></dependencies>
</project>
POM
    mvn -q -B -f "$cache/pom.xml" dependency:copy-dependencies -DoutputDirectory=partial >&2
    mv "$cache/partial" "$cache/lib"
fi
[ "${1:-}" != --fetch ] || exit 0

port=${1:-7687}
home=${2:-$cache/home}
mkdir -p "$home/conf"
cat >"$home/conf/neo4j.conf" <<CONF
server.bolt.enabled=true
server.bolt.listen_address=127.0.0.1:$port
server.bolt.advertised_address=127.0.0.1:$port
server.http.enabled=false
dbms.usage_report.enabled=false
dbms.security.auth_enabled=true
server.memory.pagecache.size=512m
db.tx_log.preallocate=false
db.transaction.monitor.check.interval=200ms
CONF

if [ ! -f "$home/data/dbms/auth.ini" ]; then
    NEO4J_HOME=$home NEO4J_CONF=$home/conf java -XX:TieredStopAtLevel=1 -cp "$cache/lib/*" \
        org.neo4j.cli.AdminTool dbms set-initial-password "${NEO4J_PASSWORD:-saccade-test}" >&2
fi

exec java -Xmx"${NEO4J_HEAP:-2g}" -XX:+UseSerialGC -XX:TieredStopAtLevel=1 \
    --add-opens=java.base/java.nio=ALL-UNNAMED \
    --add-opens=java.base/java.io=ALL-UNNAMED \
    --add-opens=java.base/sun.nio.ch=ALL-UNNAMED \
    -cp "$cache/lib/*" org.neo4j.server.CommunityEntryPoint \
    --home-dir="$home" --config-dir="$home/conf" --console-mode
