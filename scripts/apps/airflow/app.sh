#!/usr/bin/env bash
# A throwaway Airflow 2.10 on 127.0.0.1: its web server, with no scheduler and no telemetry.
# Every kind is a call of the REST API. alice is user 1, and bob is user 2.
# ../common.sh has the commands.
. "$(dirname "$(realpath "$0")")/../common.sh"

marker=server.py engines=(sqlite) users=(alice bob) sqlite_file=airflow.db
kinds=(variable-create variable-edit pool-delete dag-pause run-trigger)

is_installed() { [[ -e $prefix/bin/airflow ]]; }
install_app() { install_python_app apache-airflow==2.10.5 connexion==2.14.2 flask-appbuilder==4.5.2 apache-airflow-providers-fab==1.5.2; }

api() { http -u "$user:$password" -X "$1" "${@:3}" "$base/api/v1/$2"; }

start() {
  local run=(env "AIRFLOW_HOME=$dir" AIRFLOW__CORE__LOAD_EXAMPLES=False AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION=False
    AIRFLOW__USAGE_DATA_COLLECTION__ENABLED=False AIRFLOW__API__AUTH_BACKENDS=airflow.api.auth.backend.basic_auth)
  mkdir "$dir/dags"
  cat >"$dir/dags/reports.py" <<PYTHON
from airflow import DAG
from airflow.operators.empty import EmptyOperator
for i in range(1, $pool + 1):
    with DAG(f'report_{i}', schedule=None):
        EmptyOperator(task_id='fetch') >> EmptyOperator(task_id='send')
PYTHON
  cat >"$dir/$marker" <<'PYTHON'
import sys
from airflow.models import DagBag, Pool, Variable
from airflow.utils.db import upgradedb
from airflow.www.app import create_app
port, pool, password = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
upgradedb()
DagBag().sync_to_db()
for i in range(1, pool + 1):
    Variable.set(f'setting_{i}', f'Old value {i}', f'Old note {i}')
    Pool.create_or_update_pool(f'workers_{i}', 3 + i % 5, f'Team {i}', False)
app = create_app()
with app.app_context():
    security = app.appbuilder.sm
    for name in ('alice', 'bob'):
        security.add_user(name, name, 'Staff', name + '@example.test', security.find_role('Admin'), password)
app.run('127.0.0.1', port)
PYTHON
  serve health "${run[@]}" "$prefix/bin/python" "$dir/$marker" "$port" "$pool" "$password"
}

login() { api GET pools >/dev/null && : >"$dir/$user.cookie"; }

send() {
  case $kind in
    variable-create)
      sent=$(obj key "limit_$n" value "$text" description "Set in week $n")
      api POST variables --json "$sent" ;;
    variable-edit)
      sent=$(obj key "setting_$i" value "$text" description "Changed in week $n")
      api PATCH "variables/setting_$i" --json "$sent" ;;
    pool-delete)
      where=$(obj pool "workers_$i")
      api DELETE "pools/workers_$i" ;;
    dag-pause)
      sent=$(obj is_paused: true) where=$(obj dag_id "report_$i")
      api PATCH "dags/report_$i" --json "$sent" ;;
    run-trigger)
      sent=$(obj dag_run_id "manual_$n" note "$text") where=$(obj dag_id "report_$i")
      api POST "dags/report_$i/dagRuns" --json "$sent" ;;
  esac
}

main "$@"
