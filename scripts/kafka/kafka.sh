#!/usr/bin/env bash
# A throwaway Kafka broker, and a Kafka Connect worker with Debezium's connectors, on 127.0.0.1.
#   kafka.sh install                    fetch the jars that pom.xml names from Maven Central, once
#   kafka.sh broker DIR PORT [PORT2]    start the broker, with its controller on PORT2 or PORT+1, and print its address
#   kafka.sh connect DIR PORT           start the worker with its REST API on PORT, and print its URL
#   kafka.sh down DIR                   stop both; the files stay
# Either starts again from the files in DIR, but the worker forgets its connectors. Their process ids are in
# DIR/broker.pid and DIR/connect.pid. It needs Java 17 or later, Maven and curl.
set -euo pipefail

die() { echo "kafka.sh: $*" >&2; exit 1; }

pom=$(dirname "$(realpath "$0")")/pom.xml
jars=${XDG_CACHE_HOME:-$HOME/.cache}/readback-apps/kafka-$(cksum <"$pom" | cut -d' ' -f1)
thrifty=(-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData -Xmx384m)

install() {
  [[ ! -d $jars ]] || return 0
  mkdir -p "$(dirname "$jars")"
  local partial
  partial=$(mktemp -d "$jars.XXXXXX")
  MAVEN_OPTS="${thrifty[*]} ${MAVEN_OPTS:-}" mvn -B -q -f "$pom" -Dmaven.artifact.threads=16 -DoutputDirectory="$partial" \
    dependency:copy-dependencies >&2 || { rm -r "$partial"; die "Maven could not fetch the jars"; }
  mv -T "$partial" "$jars" 2>/dev/null || rm -r "$partial"
}

# The pid of the broker or the worker in $dir, if it still runs. A reused pid does not count.
pid_of() {
  local pid
  pid=$(cat "$dir/$1.pid" 2>/dev/null) && grep -qaF "$dir/$1.properties" "/proc/$pid/cmdline" 2>/dev/null && echo "$pid"
}

is_open() { (: <>"/dev/tcp/127.0.0.1/$port") 2>/dev/null; }

# start NAME CLASS CHECK...
start() {
  setsid "${java[@]}" "$2" "$dir/$1.properties" </dev/null >>"$dir/$1.log" 2>&1 &
  echo $! >"$dir/$1.pid"
  for _ in {1..1500}; do
    "${@:3}" >/dev/null 2>&1 && return
    kill -0 $! 2>/dev/null || break
    sleep 0.2
  done
  tail "$dir/$1.log" >&2; stop "$1"; die "the $1 did not start"
}

stop() {
  local pid
  pid=$(pid_of "$1") || return 0
  kill -s KILL "$pid"
  while pid_of "$1" >/dev/null; do sleep 0.1; done
}

broker() {
  cat >"$dir/broker.properties" <<EOF
process.roles=broker,controller
node.id=1
listeners=PLAINTEXT://127.0.0.1:$port,CONTROLLER://127.0.0.1:$controller
advertised.listeners=PLAINTEXT://127.0.0.1:$port
controller.listener.names=CONTROLLER
controller.quorum.voters=1@127.0.0.1:$controller
log.dirs=$dir/data
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
group.initial.rebalance.delay.ms=0
log.cleaner.dedupe.buffer.size=2097152
EOF
  [[ -d $dir/data ]] ||
    "${java[@]}" kafka.tools.StorageTool format -t readbackThrowawayKafkA -c "$dir/broker.properties" >"$dir/broker.log" 2>&1 ||
    { tail "$dir/broker.log" >&2; die "cannot create $dir/data"; }
  start broker kafka.Kafka is_open
  echo "127.0.0.1:$port" | tee "$dir/address"
}

connect() {
  [[ -e $dir/address ]] || die "start the broker first"
  cat >"$dir/connect.properties" <<EOF
bootstrap.servers=$(<"$dir/address")
listeners=http://127.0.0.1:$port
key.converter=org.apache.kafka.connect.json.JsonConverter
value.converter=org.apache.kafka.connect.json.JsonConverter
offset.storage.file.filename=$dir/offsets
offset.flush.interval.ms=5000
plugin.discovery=service_load
EOF
  start connect org.apache.kafka.connect.cli.ConnectStandalone curl -fsS --noproxy '*' "http://127.0.0.1:$port/health"
  echo "http://127.0.0.1:$port"
}

case "$#:${1-}" in
  1:install) install ;;
  [34]:broker | 3:connect)
    dir=$(realpath -m "$2") port=$3 controller=${4:-$(($3 + 1))}
    ! is_open || die "port $port is taken"
    install
    mkdir -p "$dir"
    java=(java "${thrifty[@]}" -Djava.io.tmpdir="$dir" -Dorg.slf4j.simpleLogger.defaultLogLevel=warn -cp "$jars/*")
    "$1" ;;
  2:down) dir=$(realpath -m "$2"); stop connect; stop broker ;;
  *) die "usage: kafka.sh install | kafka.sh broker|connect DIR PORT | kafka.sh down DIR" ;;
esac
