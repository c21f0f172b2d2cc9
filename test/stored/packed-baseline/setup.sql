CREATE TABLE kept (id int PRIMARY KEY, note varchar(20));
INSERT INTO kept WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 60)
  SELECT n, concat('é "', n, '"') FROM s;
CREATE TABLE hashed (id int PRIMARY KEY, note varchar(20));
INSERT INTO hashed SELECT * FROM kept;
