said=$(sh greet.sh)
[ "$said" = hello ] || { echo "expected 'hello', got '$said'"; exit 1; }
