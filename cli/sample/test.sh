said=$(sh greet.sh --verbose | head -n 1)
[ "$said" = "greeting the world" ] || { echo "expected 'greeting the world', got '$said'"; exit 1; }
