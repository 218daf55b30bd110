tag: "1"
greeting: hello
