# Every worker reports the same figures from Kafka and from the store, so a sum would count them
# once a worker. One that is cut off keeps its last figures, and is left out.
groups:
  - name: newsweave-totals
    rules:
      - record: role:newsweave_consumer_lag:sum
        expr: >
          sum by (role) (max by (role, topic) (
            newsweave_consumer_lag and on (instance) newsweave_kafka_up == 1))
      - record: job:newsweave_unsent_updates:max
        expr: max by (job) (newsweave_unsent_updates and on (instance) newsweave_store_up == 1)
      - record: job:newsweave_live_events:max
        expr: max by (job) (newsweave_live_events and on (instance) newsweave_store_up == 1)
      - record: status:newsweave_feeds:max
        expr: max by (status) (newsweave_feeds and on (instance) newsweave_store_up == 1)
      - record: status:newsweave_webhooks:max
        expr: max by (status) (newsweave_webhooks and on (instance) newsweave_store_up == 1)
      - record: service:up:count
        expr: count by (service) (up{job="newsweave"} == 1)
