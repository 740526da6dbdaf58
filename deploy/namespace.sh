# Creates the namespace once Temporal answers. Its mark makes every teamrun that joins it seal its payloads.
set -u

for _ in $(seq 120); do
  temporal operator namespace describe --namespace default >/dev/null 2>&1 && exit 0
  temporal operator namespace create --namespace default --retention 30d --data teamrun-payloads=sealed
  sleep 1
done
echo "Temporal did not answer. See: docker compose logs temporal" >&2
exit 1
