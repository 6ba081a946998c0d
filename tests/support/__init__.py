"""What the tests, the demo and the benchmark share: real servers, and ways to reach them."""
